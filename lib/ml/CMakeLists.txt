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

add_library(stillpoint_mlc STATIC
  Context.cpp Lexer.cpp Parser.cpp Format.cpp
  Types.cpp TypeStructures.cpp TypeDefinitions.cpp TypeExpressions.cpp
  Library.cpp
  Core.cpp Lower.cpp Match.cpp Externals.cpp Structural.cpp
  Specialize.cpp Unpack.cpp TailCons.cpp Layout.cpp
  Emit.cpp EmitData.cpp EmitPrimitives.cpp Compile.cpp)
target_include_directories(stillpoint_mlc PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(stillpoint_mlc PUBLIC stillpoint_llvm LLVM)
