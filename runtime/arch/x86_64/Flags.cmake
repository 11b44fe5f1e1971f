set(STILLPOINT_PROTECTION_FLAGS -fcf-protection=full)
