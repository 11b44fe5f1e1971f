# cmake -DLAYERS="folder;..." -P CheckIncludes.cmake
#
# Fails if a file in one of the folders, which come lowest first, includes a
# header of a later one. Layers.cmake proves more, by linking each layer, but
# every unit of the plugin would have to parse LLVM's headers again.
set(later ${LAYERS})
foreach(folder ${LAYERS})
  list(POP_FRONT later)
  file(GLOB files ${folder}/*)
  foreach(higher ${later})
    cmake_path(GET higher FILENAME name)
    foreach(file ${files})
      file(STRINGS ${file} found REGEX "^#include \"${name}/")
      if(found)
        message(SEND_ERROR "${file} uses the later layer ${name}: ${found}")
      endif()
    endforeach()
  endforeach()
endforeach()
