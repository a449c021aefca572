# The page, bundled and embedded. Packages are installed beside the sources, where editors look for them.
find_program(NPM npm REQUIRED)
find_program(NODE node REQUIRED)

set(installed ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json)
add_custom_command(OUTPUT ${installed} DEPENDS package-lock.json
  COMMAND ${NPM} ci --ignore-scripts --loglevel=error WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT page.c DEPENDS ${installed} ${page_sources} embed.js
  COMMAND ${NODE} embed.js ${CMAKE_CURRENT_BINARY_DIR}/page.c WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

add_library(weft_web STATIC page.c)
target_include_directories(weft_web PRIVATE ../src)
