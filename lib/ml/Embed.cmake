# Writes a case of Library.cpp's switch to OUTPUT for each file of SOURCES.
set(cases "")
foreach(source IN LISTS SOURCES)
  file(READ "${source}" text)
  cmake_path(GET source FILENAME name)
  string(APPEND cases ".Case(\"${name}\", R\"ml(${text})ml\")\n")
endforeach()
file(WRITE "${OUTPUT}" "${cases}")
