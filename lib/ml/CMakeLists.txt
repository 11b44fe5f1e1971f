# A case of Library.cpp's switch for each file of the library. It is written
# while configuring, so that linters find it before anything is built.
file(GLOB library CONFIGURE_DEPENDS stdlib/*.ml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
set(cases "")
foreach(source IN LISTS library)
  file(READ "${source}" text)
  cmake_path(GET source FILENAME name)
  string(APPEND cases ".Case(\"${name}\", R\"ml(${text})ml\")\n")
endforeach()
file(CONFIGURE OUTPUT Library.inc CONTENT "@cases@" @ONLY)

# The stages, lowest first. Each may use only those before it, and names their
# headers from here: "syntax/Lexer.h". Programs link stdlib, which uses none.
set(stages syntax types lower emit)
foreach(stage ${stages})
  file(GLOB ${stage}_sources CONFIGURE_DEPENDS ${stage}/*.cpp)
endforeach()
add_layers(ml LAYERS ${stages} LIBRARIES stillpoint_llvm LLVM)
target_include_directories(ml-types PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

list(TRANSFORM stages PREPEND ml-)
add_library(stillpoint_mlc STATIC Compile.cpp)
target_link_libraries(stillpoint_mlc PUBLIC stillpoint_llvm LLVM PRIVATE ${stages})
add_dependencies(stillpoint_mlc ml-layers)
