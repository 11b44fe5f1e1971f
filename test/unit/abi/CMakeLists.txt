add_unit_test(abi SOURCES AbiTest.cpp)
