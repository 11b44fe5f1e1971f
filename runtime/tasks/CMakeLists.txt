# Nothing else in the runtime refers to these, so a program that does not use
# tasks links none of them.
target_sources(stillpoint_objects PRIVATE
  Carrier.cpp ForkJoin.cpp Items.cpp ItemsApi.cpp Keys.cpp Run.cpp Tags.cpp
  Team.cpp Waiter.cpp
  PoolScheduler.cpp StealScheduler.cpp ThreadsScheduler.cpp)
