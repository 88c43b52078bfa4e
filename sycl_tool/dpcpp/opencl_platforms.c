// Lists OpenCL's platforms for SYCL's adapter: our CPU device, and the system's drivers.
//
// A process has one libOpenCL.so.1, whichever came first. The system's does not know our device,
// and conda's does not know the system's drivers. Only this list depends on the loader; every other
// call goes through a table in its object, so any loader serves it.
//
// It includes no header and links no library, so it builds and loads wherever DPC++ does.

typedef unsigned long size_t;
typedef struct { const char *file; void *base; const char *symbol; void *address; } Dl_info;
typedef struct { size_t count; char **paths; char rest[128]; } glob_t;
typedef int lister(unsigned room, void **platforms, unsigned *count);
enum { RTLD_LAZY = 1, RTLD_NOLOAD = 4, RTLD_GLOBAL = 0x100, RTLD_NODELETE = 0x1000 };
enum { O_CLOEXEC = 0x80000, O_PATH = 0x200000 };
enum { MOST = 64, LONGEST = 4096, TABLE_ROOM = 256, NOT_FOUND = -1001 };

void *dlopen(const char *, int), *dlsym(void *, const char *), *fopen(const char *, const char *);
int dladdr(const void *, Dl_info *), glob(const char *, int, void *, glob_t *);
int snprintf(char *, size_t, const char *, ...), fclose(void *), pthread_once(int *, void (*)(void));
char *secure_getenv(const char *), *fgets(char *, int, void *), *realpath(const char *, char *);
char *strstr(const char *, const char *), *strrchr(const char *, int);
size_t strcspn(const char *, const char *);
size_t strlen(const char *);
int strcmp(const char *, const char *), open(const char *, int, ...), fprintf(void *, const char *, ...);
int memfd_create(const char *, unsigned), setenv(const char *, const char *, int);
void *calloc(size_t, size_t);
void *fdopen(int, const char *), globfree(glob_t *), rewind(void *);

static void *platforms[MOST];
static unsigned known;
static int has_cpu_device;
static char own_folder[LONGEST];

// Under cl_khr_icd 2.0, a platform's own table holds only a mark. The loader that finds the platform
// must build the real table, and every loader then looks for it behind the object's second pointer.
static int give_table(void *platform, void *(*find)(const char *)) {
  static const char names[] =
#include "opencl_functions.inc"
      ;
  void ***object = platform;
  if (object[0][0] != (void *)0x4F50454E434C3331 || object[1]) return 1;
  void *(*function)(void *, const char *) = find("clIcdGetFunctionAddressForPlatformKHR");
  int (*set_table)(void *, void *) = find("clIcdSetPlatformDispatchDataKHR");
  void **table = function && set_table ? calloc(TABLE_ROOM, sizeof *table) : 0, **entry = table;
  for (const char *next = names; table && *next; next += strcspn(next, " ") + 1) {
    char name[LONGEST];
    snprintf(name, sizeof name, "cl%.*s", (int)strcspn(next, " "), next);
    *entry++ = function(platform, name);
  }
  return table && !set_table(platform, table);
}

static void add_driver(const char *library) {
  // Two copies of Intel's CPU device cannot share a process.
  const int is_cpu_device = strstr(library, "libintelocl") != 0;
  void *driver = is_cpu_device && has_cpu_device ? 0 : dlopen(library, RTLD_LAZY);
  void *(*find)(const char *) = driver ? dlsym(driver, "clGetExtensionFunctionAddress") : 0;
  lister *list = find ? find("clIcdGetPlatformIDsKHR") : 0;
  void *found[MOST];
  unsigned count = 0;
  if (!list || list(0, 0, &count) || count > MOST || list(count, found, 0)) return;
  has_cpu_device |= is_cpu_device;
  for (unsigned i = 0; i < count; ++i) {
    unsigned place = 0;
    while (place < known && platforms[place] != found[i]) ++place;
    if (place == known && known < MOST && give_table(found[i], find)) platforms[known++] = found[i];
  }
}

static void add_driver_named_in(const char *path) {
  char library[LONGEST];
  void *file = fopen(path, "re");
  if (!file) return;
  if (fgets(library, sizeof library, file)) {
    library[strcspn(library, "\r\n")] = 0;
    add_driver(library);
  }
  fclose(file);
}

// As loaders read OCL_ICD_VENDORS: a folder of .icd files, one such file, or a library.
static void add_vendors(const char *place) {
  char pattern[LONGEST];
  glob_t found;
  snprintf(pattern, sizeof pattern, "%s/*.icd", place);
  if (!glob(pattern, 0, 0, &found)) {
    for (size_t i = 0; i < found.count; ++i) add_driver_named_in(found.paths[i]);
    globfree(&found);
  } else if (strstr(place, ".icd")) {
    add_driver_named_in(place);
  } else {
    add_driver(place);
  }
}

static void find_platforms(void) {
  char path[LONGEST];
  for (const char *list = secure_getenv("OCL_ICD_FILENAMES"); list && *list;) {
    const size_t length = strcspn(list, ":");
    snprintf(path, sizeof path, "%.*s", (int)length, list);
    if (length) add_driver(path);
    list += length + (list[length] == ':');
  }
  snprintf(path, sizeof path, "%s/%s", own_folder, CPU_DEVICE);
  add_driver(path);
  const char *vendors = secure_getenv("OCL_ICD_VENDORS");
  add_vendors(vendors && *vendors ? vendors : "/etc/OpenCL/vendors");
}

// The adapter's clGetPlatformIDs is renamed to this.
int sycl_tool_platforms(unsigned room, void **listed, unsigned *count) {
  static int once;
  pthread_once(&once, find_platforms);
  for (unsigned i = 0; listed && i < room && i < known; ++i) listed[i] = platforms[i];
  if (count) *count = known;
  return known ? 0 : NOT_FOUND;
}

// The CPU device's fopen is renamed to this. It finds its own folder in /proc/self/maps, and stops
// reading at a space, so there it is shown that folder by a descriptor's name.
void *sycl_tool_fopen(const char *path, const char *mode) {
  static int folder = -1;
  void *real = fopen(path, mode);
  if (!real || strcmp(path, "/proc/self/maps") || !strstr(own_folder, " ")) return real;
  if (folder < 0) folder = open(own_folder, O_PATH | O_CLOEXEC);
  void *shown = fdopen(memfd_create("maps", 0), "w+");
  if (!shown) return real;
  for (char line[LONGEST]; fgets(line, sizeof line, real);) {
    const char *at = strstr(line, own_folder);
    if (at)
      fprintf(shown, "%.*s/proc/self/fd/%d%s", (int)(at - line), line, folder, at + strlen(own_folder));
    else
      fprintf(shown, "%s", line);
  }
  fclose(real);
  rewind(shown);
  return shown;
}

__attribute__((constructor)) static void start(void) {
  Dl_info self;
  if (!dladdr(&known, &self)) return;
  // Now, as the path may be relative to a folder that the program leaves.
  snprintf(own_folder, sizeof own_folder, "%s", self.file);
  char *slash = strrchr(own_folder, '/'), folder[LONGEST];
  if (slash) *slash = 0;
  if (realpath(own_folder, folder)) snprintf(own_folder, sizeof own_folder, "%s", folder);
#ifdef IN_WHEEL
  dlopen(self.file, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL | RTLD_NODELETE);
#endif
#if defined(IN_WHEEL) && defined(ASKED_BY_NAME)
  // Intel's own libsycl then takes the function from the loader itself, which reads this variable.
  const char *others = secure_getenv("OCL_ICD_FILENAMES");
  char list[2 * LONGEST];
  snprintf(list, sizeof list, "%s/%s%s%s", own_folder, CPU_DEVICE, others ? ":" : "", others ? others : "");
  if (!others || !strstr(others, "libintelocl")) setenv("OCL_ICD_FILENAMES", list, 1);
#endif
}

#if defined(ASKED_BY_NAME) && !defined(IN_WHEEL)
// A copy of libsycl opens this library in the loader's place, and finds the other functions behind it.
int clGetPlatformIDs(unsigned room, void **listed, unsigned *count) {
  return sycl_tool_platforms(room, listed, count);
}
#endif

#ifdef IN_WHEEL
// A wheel's adapter is Intel's own, unchanged, so this stands in front of the loader's function.
// Any other caller gets what it would have got.
int clGetPlatformIDs(unsigned room, void **listed, unsigned *count) {
  Dl_info caller;
  if (dladdr(__builtin_return_address(0), &caller) && !strstr(caller.file, "_opencl.so")) {
    void *library = dlopen(caller.file, RTLD_LAZY | RTLD_NOLOAD);
    lister *own = library ? dlsym(library, "clGetPlatformIDs") : 0;
    if (own && own != clGetPlatformIDs) return own(room, listed, count);
  }
  return sycl_tool_platforms(room, listed, count);
}
#endif
