pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)

add_library(support STATIC support/exercise.c support/lies.c)
target_include_directories(support PUBLIC .)
target_link_libraries(support PUBLIC weft_core PkgConfig::CMOCKA)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
if(NOT WEFT_VIEWER)
  list(FILTER unit_tests EXCLUDE REGEX "/level_test[.]c$")
endif()
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

if(WEFT_VIEWER)
  target_link_libraries(level_test PRIVATE weft_server)
endif()

add_executable(sample_check unit/sample_check.c)
target_link_libraries(sample_check PRIVATE support)

# These know only the public header.
foreach(source programs/library_check.c programs/starve.c ../examples/longest.c)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE weft::static PkgConfig::CMOCKA)
endforeach()
target_link_options(starve PRIVATE LINKER:--wrap=mmap,--wrap=mremap)

# The tests compile these themselves, in several ways. This is for the warnings and the linter.
add_library(programs OBJECT programs/zones.c programs/other_kernel.c programs/deep.c programs/main_ends.c
                            programs/named_threads.c ../examples/game.c)
target_include_directories(programs PRIVATE ../include)

# A test for each file, so that ctest runs them side by side.
function(add_pytest name file)
  add_test(NAME ${name} COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${file} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "WEFT_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
endfunction()

set(samples ${CMAKE_CURRENT_SOURCE_DIR}/cli/test_samples.py)
file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
list(REMOVE_ITEM cli_tests ${samples})
foreach(file ${cli_tests})
  get_filename_component(name ${file} NAME_WE)
  string(REGEX REPLACE "^test_" "cli_" name ${name})
  add_pytest(${name} ${file})
endforeach()
add_pytest(cli_dotnet_samples ${samples} -k "nettrace or etl")
add_pytest(cli_other_samples ${samples} -k "not (nettrace or etl)")
# The longest start first, so that no core is left alone at the end.
set_tests_properties(cli_dotnet_samples cli_other_samples PROPERTIES COST 100)

if(WEFT_VIEWER)
  foreach(name geometry timeline views speedscope)
    add_test(NAME web_${name} COMMAND ${NODE} ${PROJECT_SOURCE_DIR}/web/tests/${name}.test.js)
    set_tests_properties(web_${name} PROPERTIES ENVIRONMENT "WEFT_BUILD=${PROJECT_BINARY_DIR}")
  endforeach()
endif()

# Without WEFT_FUZZ these are only compiled, so that they stay in step with the code.
function(add_fuzzer name source)
  if(WEFT_FUZZ)
    add_executable(fuzz_${name} fuzz/${source})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT fuzz/${source})
  endif()
  target_compile_definitions(fuzz_${name} PRIVATE ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE support)
endfunction()

add_fuzzer(any trace_fuzz.c FUZZ_FORMAT=NULL)
add_fuzzer(baseline baseline_fuzz.c)
foreach(reader elf pe pdb portable_pdb names scripts)
  add_fuzzer(${reader} symbols_fuzz.c FUZZ_SYMBOLS=${reader}_try)
endforeach()
add_fuzzer(weft saved_fuzz.c)
add_fuzzer(ctf ctf_fuzz.c FUZZ_FORMAT=NULL)
foreach(method xpress xpress_huffman lznt1)
  add_fuzzer(${method} decompress_fuzz.c FUZZ_DECOMPRESS=${method}_decompress)
endforeach()
foreach(format nettrace etl capture method-log harvester pcm perf-stat chrome perfetto perf perf-script ftrace
               folded speedscope cpuprofile pprof zones)
  add_fuzzer(${format} trace_fuzz.c FUZZ_FORMAT="${format}")
endforeach()
