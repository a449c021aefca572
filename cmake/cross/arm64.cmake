# A toolchain for arm64 Linux, with Debian's gcc. WEFT_LIBRARIES is the folder that scripts/arm64-libraries fills.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES WEFT_LIBRARIES)
set(CMAKE_SYSROOT ${WEFT_LIBRARIES})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${WEFT_LIBRARIES})
set(CMAKE_EXE_LINKER_FLAGS_INIT
  "-Wl,-rpath-link,${WEFT_LIBRARIES}/usr/lib/aarch64-linux-gnu:${WEFT_LIBRARIES}/lib/aarch64-linux-gnu")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${WEFT_LIBRARIES})
set(ENV{PKG_CONFIG_LIBDIR} ${WEFT_LIBRARIES}/usr/lib/aarch64-linux-gnu/pkgconfig:${WEFT_LIBRARIES}/usr/share/pkgconfig)
