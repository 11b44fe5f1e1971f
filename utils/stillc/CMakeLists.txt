set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS compare/Page.html)
file(READ compare/Page.html page)
file(CONFIGURE OUTPUT Page.inc CONTENT [[R"html(@page@)html"]] @ONLY)

add_executable(stillc
  Build.cpp Lines.cpp Main.cpp ML.cpp Options.cpp System.cpp Toolchain.cpp
  compare/Code.cpp compare/Compare.cpp compare/Plan.cpp compare/Report.cpp compare/Run.cpp)
target_include_directories(stillc PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(stillc still-measure)
target_link_libraries(stillc PRIVATE stillpoint_mlc stillpoint_llvm LLVM)
target_compile_definitions(stillc PRIVATE
  STILLPOINT_VERSION="${PROJECT_VERSION}"
  STILLPOINT_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")
