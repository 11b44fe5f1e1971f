# add_layers(NAME LAYERS folder... [LIBRARIES library...] [NO_LINT])
#
# Makes an object library NAME-FOLDER of the variable FOLDER_sources for each
# folder, lowest first, and a target NAME-layers that builds only if none of them
# uses a later one. A layer finds no header of a later folder, and it is linked
# with the earlier ones alone, where an undefined symbol is an error.
function(add_layers name)
  cmake_parse_arguments(PARSE_ARGV 1 arg NO_LINT "" "LAYERS;LIBRARIES")
  add_custom_target(${name}-layers)
  set(below "")
  foreach(folder ${arg_LAYERS})
    set(layer ${name}-${folder})
    set(view ${CMAKE_CURRENT_BINARY_DIR}/layers/${folder})
    file(MAKE_DIRECTORY ${view})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)

    add_library(${layer} OBJECT EXCLUDE_FROM_ALL ${${folder}_sources})
    target_include_directories(${layer} PUBLIC ${view})
    target_link_libraries(${layer} PUBLIC ${below} ${arg_LIBRARIES})
    if(arg_NO_LINT)
      set_target_properties(${layer} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    list(APPEND below ${layer})

    add_library(${layer}-link MODULE EXCLUDE_FROM_ALL)
    target_link_libraries(${layer}-link PRIVATE ${below} ${arg_LIBRARIES})
    target_link_options(${layer}-link PRIVATE LINKER:-z,defs)
    set_target_properties(${layer}-link PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY ${view} LINKER_LANGUAGE CXX)
    add_dependencies(${name}-layers ${layer}-link)
  endforeach()
endfunction()
