target_sources(stillpoint_objects PRIVATE
  Context.cpp Fiber.cpp FiberApi.cpp ForeignStacks.cpp StackMemory.cpp Switch.S)
