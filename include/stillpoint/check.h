/* The contract between the code that `stillc --check` makes and the runtime.
 * No program calls these functions itself; docs/checking.md says what they
 * find.
 *
 * None is a safepoint. Each returns, or else ends the program with a report. An
 * address is a plain pointer or is in the program's encoding, and may be
 * anywhere. This header shares STILL_CONTRACT_VERSION with contract.h. */
#ifndef STILLPOINT_CHECK_H
#define STILLPOINT_CHECK_H

#include <stillpoint/contract.h>

#ifdef __cplusplus
extern "C" {
#endif

enum StillSiteKind {
  /* Loads: of a pointer or reference, for a copy that is marked
   * "stillpoint-raw-data", and of anything else. */
  STILL_SITE_LOAD_ADDRESS,
  STILL_SITE_LOAD_RAW_DATA,
  STILL_SITE_LOAD,
  /* Stores: of a value of the reference type, of a number that the program has
   * computed, of bits that may be anything, and of marked raw data. */
  STILL_SITE_STORE_REFERENCE,
  STILL_SITE_STORE_NUMBER,
  STILL_SITE_STORE_BITS,
  STILL_SITE_STORE_RAW_DATA,
  /* A use, as a number, of a reference that is promised to be an immediate. */
  STILL_SITE_UNTAG,
  /* Calls: of an allocator, of the rest of the runtime, of a function that is
   * said to be a leaf, and of one that is said to be managed. */
  STILL_SITE_ALLOCATION,
  STILL_SITE_RUNTIME_CALL,
  STILL_SITE_LEAF_CALL,
  STILL_SITE_MANAGED_CALL,
  /* Entries: of any function, and of one that is marked "stillpoint-managed".
   */
  STILL_SITE_ENTRY,
  STILL_SITE_MANAGED_ENTRY
};

/* A place in the source. */
typedef struct StillSite {
  const char *file;
  const char *function;
  /* The field, variable, callee or allocated type; or "". */
  const char *subject;
  uint32_t line; /* Zero if it is not known. */
  uint16_t kind;
  uint16_t unused;
  /* The runtime's, and zero at first. */
  uint64_t number;
} StillSite;

/* Precedes a load or store of `bytes` at `address`, which the program has
 * computed from `base`. That is null unless it must point into the same object.
 */
void still_check_access(StillSite *site, const void *base, const void *address,
                        uint64_t bytes);
/* Follows such a store at once. */
void still_check_written(StillSite *site, const void *address, uint64_t bytes);

/* Precedes the use of `value` as a variable's, an argument's or a result's
 * reference, where the site is a store; or as a number. */
void still_check_root(StillSite *site, const void *value);

/* Precedes a call that gives the runtime a layout. */
void still_check_layout(StillSite *site, const StillLayout *layout);
/* Precedes a call that allocates or collects. */
void still_check_safepoint(StillSite *site);
/* Follows an allocation at once. */
void still_check_allocated(StillSite *site, const void *object);

/* Precedes a call of a leaf, or of a managed function. */
void still_check_call(StillSite *site, const void *callee);
/* Follows a call of a leaf, however it ends. */
void still_check_return(void);
/* Opens a function that native code can reach. */
void still_check_entry(StillSite *site);

#ifdef __cplusplus
}
#endif

#endif
