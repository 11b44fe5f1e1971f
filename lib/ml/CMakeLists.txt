file(GLOB library CONFIGURE_DEPENDS stdlib/*.ml)
add_custom_command(OUTPUT Library.inc
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${library}" -DOUTPUT=Library.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS ${library} Embed.cmake
  VERBATIM)

add_library(stillpoint_mlc STATIC
  Context.cpp Lexer.cpp Parser.cpp Format.cpp
  Types.cpp TypeStructures.cpp TypeExpressions.cpp Library.cpp Library.inc
  Core.cpp Lower.cpp Match.cpp Externals.cpp Structural.cpp
  Specialize.cpp Unpack.cpp TailCons.cpp Layout.cpp
  Emit.cpp EmitData.cpp EmitPrimitives.cpp Compile.cpp)
target_include_directories(stillpoint_mlc PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(stillpoint_mlc PUBLIC stillpoint_llvm LLVM)
