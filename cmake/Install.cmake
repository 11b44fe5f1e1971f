# The installed copy, which can be moved anywhere, and its Debian package.
include(CMakePackageConfigHelpers)

foreach(library stillpoint stillpoint_shared stillpoint_walker stillpoint_ml
    stillpoint_conservative Stillpoint StillpointPasses)
  if(TARGET ${library})
    install(TARGETS ${library} DESTINATION lib)
  endif()
endforeach()
if(STILLPOINT_COMPILER)
  install(TARGETS stillc still-dump DESTINATION bin)
  install(TARGETS still-measure DESTINATION libexec)
endif()
install(DIRECTORY include/stillpoint DESTINATION include)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/stillpoint)
install(DIRECTORY docs examples DESTINATION share/doc/stillpoint)

configure_file(cmake/stillpoint.pc.in stillpoint.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/stillpoint.pc DESTINATION lib/pkgconfig)

write_basic_package_version_file(StillpointConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES cmake/StillpointConfig.cmake cmake/StillpointTargetSources.cmake
  ${PROJECT_BINARY_DIR}/StillpointConfigVersion.cmake
  DESTINATION lib/cmake/Stillpoint)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Stillpoint project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY
  "Precise, moving, multicore garbage collection for unpatched LLVM")
set(CPACK_PACKAGE_DESCRIPTION
  "An LLVM plugin that emits frametables, and the runtime that reads them.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE gzip)
if(STILLPOINT_COMPILER)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libllvm22, clang-22, lld-22")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgc-dev")
endif()
include(CPack)
