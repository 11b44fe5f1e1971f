add_unit_test(sync SOURCES SyncTest.cpp VARIANTS sanitized portable)
