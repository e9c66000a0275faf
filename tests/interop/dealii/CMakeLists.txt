fela_add_program(test-dealii serial.cc)
target_link_libraries(test-dealii PRIVATE fela-test-support fela-with-dealii fela-unoptimised)
fela_test_on_each_back_end(dealii dealii test-dealii --gtest_filter=-AcrossRanks.*)

if(dealii_is_distributed)
  fela_add_sources(test-dealii distributed.cc)
  fela_test_on_ranks(dealii dealii RANKS 1 3 COMMAND $<TARGET_FILE:test-dealii> --gtest_filter=AcrossRanks.*)
endif()
