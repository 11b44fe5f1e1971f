"""expected.py NAME SIZE...: what the programs of benchmarks/tasks should print."""

import math
import sys


def cholesky(size):
    elements = 48 * 48 * size * (size + 1) // 2
    return f"{elements} of {elements} right"


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def mandelbrot(size):
    def iterations(c):
        z, count = 0j, 0
        while count < 1000 and z.real * z.real + z.imag * z.imag <= 4:
            z, count = z * z + c, count + 1
        return count

    steps = [3.0 * i / size for i in range(size)]
    return sum(iterations(complex(x - 2, y - 1.5)) for x in steps for y in steps)


def nbody(size):
    bodies = [(i % 37, i % 41, i % 43) for i in range(size)]

    def pull(a, b, axis):
        return (b[axis] - a[axis]) / (math.dist(a, b) ** 2 + 0.01) ** 1.5

    sums = [sum(pull(a, b, i) for b in bodies) for a in bodies for i in range(3)]
    return f"{sum(map(abs, sums)):.4f}"


def primes(size):
    return sum(
        all(n % d for d in range(2, math.isqrt(n) + 1)) for n in range(2, 1000 * size)
    )


def ring(size):
    return size * sum(range(53))


def tree(depth):
    return sum(range(2 << depth))


def wavefront(side):
    return math.comb(2 * side - 2, side - 1) % 1000003


for name, size in zip(sys.argv[1::2], sys.argv[2::2]):
    print(name, globals()[name](int(size)))
