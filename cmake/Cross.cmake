# Builds the runtime for each other target whose cross toolchain is installed,
# in lib/stillpoint/TRIPLE, where `stillc --target` looks. Clang compiles it, so
# that it agrees with compiled code on thread-local storage; the GNU toolchain
# supplies the C and C++ libraries.
include(ExternalProject)

function(add_cross_runtime triple system processor gnu_compiler)
  find_program(STILLPOINT_${triple}_GCC ${gnu_compiler})
  if(NOT STILLPOINT_${triple}_GCC OR "${system}-${processor}" STREQUAL
     "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
    return()
  endif()
  set(directory ${PROJECT_BINARY_DIR}/lib/stillpoint/${triple})
  file(MAKE_DIRECTORY ${directory})
  ExternalProject_Add(runtime-${triple}
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    PREFIX ${PROJECT_BINARY_DIR}/cross
    CMAKE_ARGS --log-level=WARNING --no-warn-unused-cli
      -DSTILLPOINT_COMPILER=OFF -DSTILLPOINT_TESTS=OFF
      -DSTILLPOINT_ASSERTIONS=${STILLPOINT_ASSERTIONS}
      -DSTILLPOINT_LIBRARY_DIR=${directory}
      -DCMAKE_SYSTEM_NAME=${system} -DCMAKE_SYSTEM_PROCESSOR=${processor}
      -DCMAKE_C_COMPILER=${LLVM_TOOLS_BINARY_DIR}/clang
      -DCMAKE_CXX_COMPILER=${LLVM_TOOLS_BINARY_DIR}/clang++
      -DCMAKE_C_COMPILER_TARGET=${triple} -DCMAKE_CXX_COMPILER_TARGET=${triple}
      -DCMAKE_ASM_COMPILER_TARGET=${triple}
      -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -DCMAKE_SHARED_LINKER_FLAGS=-fuse-ld=lld
      -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE}
      -DCMAKE_COMPILE_WARNING_AS_ERROR=${CMAKE_COMPILE_WARNING_AS_ERROR}
      -DCMAKE_UNITY_BUILD=${CMAKE_UNITY_BUILD}
      -DCMAKE_UNITY_BUILD_BATCH_SIZE=${CMAKE_UNITY_BUILD_BATCH_SIZE}
    BUILD_ALWAYS ON
    INSTALL_COMMAND "")
  install(DIRECTORY ${directory} DESTINATION lib/stillpoint)
endfunction()

add_cross_runtime(aarch64-linux-gnu Linux aarch64 aarch64-linux-gnu-g++)
add_cross_runtime(x86_64-w64-windows-gnu Windows AMD64 x86_64-w64-mingw32-g++-posix)
