/* The stop protocol of runtime/threads/World.cpp, with the sleeping of
 * runtime/base/sync/Event.cpp and the parallel phases of runtime/threads/Phase.cpp.
 *
 * Each thread takes STEPS actions of its choice: touch the heap, poll, call
 * native code (from which it may never return), or stop the world. Spin checks
 * that nobody touches the heap during a stop, that no worker outlasts its
 * phase, and that nobody sleeps for ever.
 *
 * Memory is sequentially consistent but for the one store that has no fence: a
 * thread's change of status at a native call waits in a store buffer.
 *
 * Defining one of these seeds a bug:
 *   NO_FENCE     the leader believes a Native status without fencing
 *   LOST_WAKE    a sleeper does not test its condition after counting itself
 *   EARLY_END    the leader does not wait for the workers of a phase */
#ifndef THREADS
#define THREADS 2
#endif
#ifndef STEPS
#define STEPS 2
#endif

#define NOBODY 255
#define RUNNING 1
#define NATIVE 2
#define PARKED 3

typedef Event {
  byte sequence;
  byte sleepers
}

byte status[THREADS] = RUNNING;
byte buffered[THREADS]; /* A status that others cannot see yet, or zero. */
bool stopped[THREADS];
bool closed;
byte listed = (1 << THREADS) - 1;
byte awaited = NOBODY;
Event opened, arrived, emptied;

bool vacancy;
byte inside;
bool collecting;

inline drain(thread) {
  if
  :: buffered[thread] != 0 -> status[thread] = buffered[thread];
     buffered[thread] = 0
  :: else
  fi
}

inline fenced_store(value) {
  atomic { buffered[me] = 0; status[me] = value }
}

inline notify(event) {
  if
  :: event.sleepers != 0 -> event.sequence++
  :: else
  fi
}

/* Spinning is left out: it is only a test of the condition. */
inline await(event, condition) {
  if
  :: condition
  :: else ->
#ifdef LOST_WAKE
     atomic { event.sleepers++; seen = event.sequence };
     event.sequence != seen;
#else
     event.sleepers++;
#endif
     do
     :: seen = event.sequence;
        if
        :: condition -> break
        :: else -> event.sequence != seen
        fi
     od;
     atomic { event.sleepers--; seen = 0 }
  fi
}

inline arrive() {
  fenced_store(PARKED);
  if
  :: awaited == me -> notify(arrived)
  :: else
  fi
}

inline await_opening() {
  if
  :: atomic { vacancy -> vacancy = false; inside++ };
     assert(collecting);
     inside--;
     notify(emptied)
  :: skip
  fi;
  await(opened, !closed)
}

inline rejoin() {
  arrive();
  do
  :: await_opening();
     stopped[me] = false;
     status[me] = RUNNING;
     if
     :: atomic { !closed -> listed = listed | 1 << me }; break
     :: closed -> status[me] = PARKED; stopped[me] = true
     fi
  od
}

inline rejoin_if_stopped() {
  if
  :: stopped[me] -> rejoin()
  :: else
  fi
}

inline call_native() {
  buffered[me] = NATIVE;
  if
  :: stopped[me] -> arrive()
  :: else
  fi
}

inline lead() {
  for (other : 0 .. THREADS - 1) {
    stopped[other] = stopped[other] || (other != me && taken >> other & 1)
  }
#ifndef NO_FENCE
  atomic { for (other : 0 .. THREADS - 1) { drain(other) } };
#endif
  for (other : 0 .. THREADS - 1) {
    if
    :: other != me && taken >> other & 1 ->
       awaited = other;
       await(arrived, status[other] != RUNNING);
       awaited = NOBODY
    :: else
    fi
  }
  atomic { assert(!collecting); collecting = true; taken = 0 };
  vacancy = true;
  vacancy = false;
#ifndef EARLY_END
  await(emptied, inside == 0);
#endif
  collecting = false;
  atomic { listed = 1 << me; closed = false };
  notify(opened)
}

active [THREADS] proctype Thread() {
  byte me = _pid, steps, seen, other, taken;
  do
  :: steps == STEPS -> break
  :: else ->
     steps++;
     if
     :: true -> rejoin_if_stopped()
     :: call_native();
        /* A store buffer drains in order, so only the newest store waits. */
        atomic { drain(me); buffered[me] = RUNNING };
        if
        :: stopped[me] -> fenced_store(RUNNING); rejoin_if_stopped()
        :: else
        fi;
        assert(!collecting)
     :: atomic { true -> drain(me) };
        if
        :: atomic { !closed -> closed = true; taken = listed; listed = 0 };
           lead()
        :: closed ->
           arrive();
           await_opening();
           fenced_store(RUNNING);
           rejoin_if_stopped()
        fi
     fi;
     assert(!collecting)
  od;
  call_native()
}

active proctype StoreBuffers() {
end:
  do
  :: atomic { buffered[0] != 0 -> drain(0) }
  :: atomic { buffered[1] != 0 -> drain(1) }
  :: atomic { buffered[THREADS - 1] != 0 -> drain(THREADS - 1) }
  od
}
