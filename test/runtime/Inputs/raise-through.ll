declare i32 @still_personality(...)

define i32 @raises(ptr %body) "branch-target-enforcement" "sign-return-address"="non-leaf"
    gc "stillpoint" personality ptr @still_personality {
  invoke void %body() to label %returned unwind label %raised
returned:
  ret i32 0
raised:
  %pad = landingpad token cleanup
  ret i32 1
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"branch-target-enforcement", i32 2}
!1 = !{i32 8, !"sign-return-address", i32 2}
