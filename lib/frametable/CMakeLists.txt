# Uses no LLVM: the runtime links it too.
add_library(stillpoint_frametable OBJECT Encoding.cpp)
target_link_libraries(stillpoint_frametable PUBLIC stillpoint_common
  PRIVATE stillpoint_linked)

if(STILLPOINT_COMPILER)
  add_library(stillpoint_ocaml_format STATIC OCaml.cpp)
  target_link_libraries(stillpoint_ocaml_format PUBLIC stillpoint_common stillpoint_llvm)
endif()
