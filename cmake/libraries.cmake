# weft_core, which is everything below the program, and the two public libraries that are cut from it.
include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(WEFT_LIBS REQUIRED IMPORTED_TARGET sqlite3 libarchive zlib libzstd libxxhash expat jansson libdw libseccomp)
find_library(WEFT_UNISTRING unistring REQUIRED)
find_library(WEFT_IBERTY iberty REQUIRED)

set(core_sources)
foreach(layer os base model decode import symbols analysis diagnosis load query export record report)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${layer}/*.c)
  list(APPEND core_sources ${sources})
endforeach()
list(FILTER core_sources EXCLUDE REGEX "/without_libdw[.]c$")
add_library(weft_core STATIC ${core_sources})
target_include_directories(weft_core PUBLIC src include)
target_link_libraries(weft_core PUBLIC PkgConfig::WEFT_LIBS ${WEFT_UNISTRING} ${WEFT_IBERTY} Threads::Threads m)

file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
add_library(weft_api OBJECT ${api_sources})
target_link_libraries(weft_api PUBLIC weft_core)

set(exports ${PROJECT_SOURCE_DIR}/src/api/exports.map)
add_library(weft_shared SHARED)
target_link_libraries(weft_shared PRIVATE weft_api)
target_link_options(weft_shared PRIVATE LINKER:--version-script=${exports})
set_target_properties(weft_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})

# The static one is a single object, so that its inner names can be made local and clash with none of its user's.
add_custom_command(OUTPUT weft.o DEPENDS weft_api weft_core $<TARGET_OBJECTS:weft_api> COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_LINKER} -r -o weft.o $<TARGET_OBJECTS:weft_api> $<TARGET_FILE:weft_core>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden weft.o)
add_library(weft_static STATIC weft.o)
set(static_needs ${WEFT_LIBS_LIBRARIES} unistring iberty pthread m)
target_link_libraries(weft_static INTERFACE ${static_needs})

foreach(library weft_shared weft_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME weft LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
set_target_properties(weft_shared PROPERTIES EXPORT_NAME weft)
set_target_properties(weft_static PROPERTIES EXPORT_NAME static)
add_library(weft::weft ALIAS weft_shared)
add_library(weft::static ALIAS weft_static)
