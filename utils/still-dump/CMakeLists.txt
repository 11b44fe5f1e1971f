add_executable(still-dump Image.cpp Main.cpp OCaml.cpp Print.cpp Table.cpp)
target_link_libraries(still-dump PRIVATE stillpoint_frametable stillpoint_ocaml_format stillpoint_llvm LLVM)
target_compile_definitions(still-dump PRIVATE STILLPOINT_VERSION="${PROJECT_VERSION}")
