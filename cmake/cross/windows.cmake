# A toolchain for 64-bit Windows, with Debian's mingw-w64. WEFT_LIBRARIES is the folder that scripts/windows-libraries fills.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-win32)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
# The compiler would link msvcrt.dll, which is older than the C library of Windows 10 and of conda-forge's DLLs.
set(CMAKE_C_FLAGS_INIT -specs=${CMAKE_CURRENT_LIST_DIR}/ucrt.specs)
set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/../../scripts/wine)
set(CMAKE_FIND_ROOT_PATH ${WEFT_LIBRARIES} /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} ${WEFT_LIBRARIES}/lib/pkgconfig)
