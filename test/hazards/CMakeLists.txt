# Every hazard that runs links this object, so it is compiled once.
add_custom_command(OUTPUT support.o
  COMMAND stillc -O1 -c ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/support.c -o support.o
  DEPENDS stillc Stillpoint Inputs/support.c)
add_custom_target(hazard-support ALL DEPENDS support.o)
