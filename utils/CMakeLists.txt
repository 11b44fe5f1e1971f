# The build tree is laid out like an installed copy, so stillc finds its files
# in the same way in both.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

add_subdirectory(measure)
add_subdirectory(stillc)
add_subdirectory(still-dump)
