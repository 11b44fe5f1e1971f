set(STILLPOINT_PROTECTION_FLAGS -mbranch-protection=standard)
