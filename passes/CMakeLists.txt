file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../lib/emit/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(Plugin|Embedding)\\.cpp$")
add_library(stillpoint_passes OBJECT ${sources})
target_include_directories(stillpoint_passes PUBLIC .)
target_link_libraries(stillpoint_passes PUBLIC stillpoint_llvm)
set_target_properties(stillpoint_passes PROPERTIES CXX_VISIBILITY_PRESET hidden)

# Each folder may use only those before it.
set(layers target ../lib/emit support analysis roots prepare clang check foreign
  optimize lower)
list(TRANSFORM layers PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_target(passes-layers VERBATIM COMMAND ${CMAKE_COMMAND}
  "-DLAYERS=${layers}" -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
add_dependencies(stillpoint_passes passes-layers)

add_library(Stillpoint MODULE Plugin.cpp)
target_compile_definitions(Stillpoint PRIVATE STILLPOINT_VERSION="${PROJECT_VERSION}")
target_link_libraries(Stillpoint PRIVATE
  stillpoint_passes stillpoint_frametable stillpoint_ocaml_format)
set_target_properties(Stillpoint PROPERTIES PREFIX "")

add_library(StillpointPasses SHARED Embedding.cpp)
target_link_libraries(StillpointPasses PRIVATE
  stillpoint_passes stillpoint_frametable stillpoint_ocaml_format LLVM)
