; trees.c, as a simple front end would write it.
declare ptr addrspace(1) @still_alloc(i64, i64)

define internal ptr addrspace(1) @build(i64 %depth) gc "stillpoint" {
entry:
  %is.leaf = icmp eq i64 %depth, 0
  br i1 %is.leaf, label %join, label %children
children:
  %less = sub i64 %depth, 1
  %built.left = call ptr addrspace(1) @build(i64 %less)
  %built.right = call ptr addrspace(1) @build(i64 %less)
  br label %join
join:
  %left = phi ptr addrspace(1) [ null, %entry ], [ %built.left, %children ]
  %right = phi ptr addrspace(1) [ null, %entry ], [ %built.right, %children ]
  %tree = call ptr addrspace(1) @still_alloc(i64 2, i64 0)
  store ptr addrspace(1) %left, ptr addrspace(1) %tree
  %right.field = getelementptr i8, ptr addrspace(1) %tree, i64 8
  store ptr addrspace(1) %right, ptr addrspace(1) %right.field
  ret ptr addrspace(1) %tree
}

define internal i64 @count(ptr addrspace(1) %tree) gc "stillpoint" {
entry:
  %left = load ptr addrspace(1), ptr addrspace(1) %tree
  %is.leaf = icmp eq ptr addrspace(1) %left, null
  br i1 %is.leaf, label %leaf, label %node
leaf:
  ret i64 1
node:
  %in.left = call i64 @count(ptr addrspace(1) %left)
  %right.field = getelementptr i8, ptr addrspace(1) %tree, i64 8
  %right = load ptr addrspace(1), ptr addrspace(1) %right.field
  %in.right = call i64 @count(ptr addrspace(1) %right)
  %so.far = add i64 1, %in.left
  %all = add i64 %so.far, %in.right
  ret i64 %all
}

define i64 @churn(i64 %depth, i64 %trees) gc "stillpoint" {
entry:
  br label %loop
loop:
  %done = phi i64 [ 0, %entry ], [ %next, %loop ]
  %nodes = phi i64 [ 0, %entry ], [ %sum, %loop ]
  %tree = call ptr addrspace(1) @build(i64 %depth)
  %size = call i64 @count(ptr addrspace(1) %tree)
  %sum = add i64 %nodes, %size
  %next = add i64 %done, 1
  %more = icmp slt i64 %next, %trees
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %sum
}
