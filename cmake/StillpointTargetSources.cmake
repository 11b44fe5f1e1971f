# stillpoint_target_sources(TARGET FILE... [OPTIONS OPTION...])
#
# Compiles each .c, .ll, .bc or .ml file with stillc, adds the objects to TARGET
# and links it with the runtime. The project's own compiler can be any.
function(stillpoint_target_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(defines "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    string(MAKE_C_IDENTIFIER "${target}/${file}" name)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
    cmake_path(ABSOLUTE_PATH file)
    set(scan "")
    set(depfile "")
    if(file MATCHES "\\.c$")
      set(scan -MD -MF "${object}.d")
      set(depfile DEPFILE "${object}.d")
    elseif(file MATCHES "\\.ml$")
      target_link_libraries(${target} PRIVATE Stillpoint::ml)
    endif()
    add_custom_command(OUTPUT "${object}"
      COMMAND Stillpoint::stillc -c "${file}" -o "${object}" ${scan}
        "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
        "$<$<BOOL:${defines}>:-D$<JOIN:${defines},;-D>>"
        $<$<BOOL:$<TARGET_PROPERTY:${target},POSITION_INDEPENDENT_CODE>>:-fPIC>
        $<$<CONFIG:Debug>:-O0> $<$<CONFIG:Debug,RelWithDebInfo>:-g> ${arg_OPTIONS}
      DEPENDS "${file}" Stillpoint::stillc Stillpoint::plugin
      ${depfile}
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${object}")
  endforeach()

  get_target_property(type ${target} TYPE)
  get_target_property(exports ${target} ENABLE_EXPORTS)
  if(exports OR type MATCHES "SHARED_LIBRARY|MODULE_LIBRARY")
    target_link_libraries(${target} PRIVATE Stillpoint::runtime_shared)
  else()
    target_link_libraries(${target} PRIVATE Stillpoint::runtime)
  endif()
  # A target that has only objects would have no language to link it with.
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(CXX IN_LIST languages)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  else()
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  endif()
endfunction()
