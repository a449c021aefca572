# What only a Windows installation has.
install(FILES examples/weft.wprp DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)
if(TARGET weft_manual)
  install(FILES ${manual}/weft-completion.ps1 DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)
endif()

# A cross-build brings its DLLs, both beside the program that it builds and in the installation. vcpkg copies its own.
if(WEFT_LIBRARIES)
  file(GLOB dlls ${WEFT_LIBRARIES}/bin/*.dll)
  file(COPY ${dlls} DESTINATION ${PROJECT_BINARY_DIR})
  install(FILES ${dlls} TYPE BIN)
  install(DIRECTORY ${WEFT_LIBRARIES}/licenses DESTINATION .)
  install(FILES LICENSE DESTINATION licenses RENAME weft.txt)
endif()

# The tests start the program by this name, on any system.
if(CMAKE_CROSSCOMPILING_EMULATOR AND WEFT_PROGRAM)
  set(starter ${PROJECT_BINARY_DIR}/weft)
  file(WRITE ${starter} "#!/bin/sh\nexport WINEPREFIX=\"\${WINEPREFIX:-${WEFT_LIBRARIES}/../wine}\"\n"
                        "exec '${CMAKE_CROSSCOMPILING_EMULATOR}' '${starter}.exe' \"$@\"\n")
  file(CHMOD ${starter} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()
