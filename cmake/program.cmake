# The program with its viewer, and the man page and completions that are made from its table of commands.
pkg_check_modules(WEFT_EDIT REQUIRED IMPORTED_TARGET libedit)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_library(weft_cli STATIC ${cli_sources})
target_link_libraries(weft_cli PUBLIC weft_core PkgConfig::WEFT_EDIT)

add_executable(weft src/main.c)
target_link_libraries(weft PRIVATE weft_cli)

if(WEFT_VIEWER)
  add_subdirectory(web)
  pkg_check_modules(WEFT_HTTP REQUIRED IMPORTED_TARGET libmicrohttpd)
  file(GLOB server_sources CONFIGURE_DEPENDS src/server/*.c)
  add_library(weft_server STATIC ${server_sources})
  target_link_libraries(weft_server PUBLIC weft_core weft_web PkgConfig::WEFT_HTTP)
  target_compile_definitions(weft PRIVATE WEFT_VIEWER)
  target_link_libraries(weft PRIVATE weft_server)
endif()

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  file(GLOB manual_sources CONFIGURE_DEPENDS src/manual/*.c)
  add_executable(weft_write_manual ${manual_sources})
  target_link_libraries(weft_write_manual PRIVATE weft_cli)
  set(manual_files manual/weft.1 manual/weft.bash manual/_weft manual/weft.fish manual/rules.tsv)
  add_custom_command(OUTPUT ${manual_files} DEPENDS weft_write_manual COMMAND weft_write_manual manual)
  add_custom_target(weft_manual ALL DEPENDS ${manual_files})
endif()
