// Runs the lanes of a workgroup as fibres. Each goes on until it needs an image or a barrier.
// prelude.h is put in front of this file.

extern "C" void lowerdiff_pause();
extern "C" char lowerdiff_shared_start[], lowerdiff_shared_end[];

namespace lowerdiff_host {

unsigned lane, lanes, group, groups;

enum State { Ready, AtImage, AtBarrier, Done };

static struct Fibre {
  void *stack;
  State state;
  long depth;
  void *call_site;
  Key key;
  Values values;
} fibres[1024];

static Launch *current;
static void (*enter_kernel)(void **);
static void *scheduler;

__attribute__((naked)) static void switch_stacks(void **save, void *load) {
  asm("push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15;"
      "mov %rsp, (%rdi); mov %rsi, %rsp;"
      "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");
}

static char *stack_top() { return current->stacks + (lane + 1) * current->stack_bytes; }

static void wait(State state) {
  fibres[lane].state = state;
  switch_stacks(&fibres[lane].stack, scheduler);
}

static void lane_main() {
  enter_kernel(current->arguments);
  wait(Done);
}

void barrier() { wait(AtBarrier); }

float4 image(const Key &key, const Values &values, void *frame, void *call_site) {
  Fibre &fibre = fibres[lane];
  fibre = {nullptr, AtImage, stack_top() - (char *)frame, call_site, key, values};
  wait(AtImage);
  return fibre.values.texel;
}

static bool same(const Key &a, const Key &b) {
  return a.builtin == b.builtin && a.dmask == b.dmask && a.unorm == b.unorm &&
         __builtin_reduce_and(a.texture == b.texture) && __builtin_reduce_and(a.sampler == b.sampler);
}

// The deepest call goes first, then the earliest in the code. That lets lanes that took different
// branches meet again, so that one trip to the texture unit serves many.
static bool serve_an_image_call() {
  Fibre *first = nullptr, *end = fibres + lanes;
  for (Fibre *each = fibres; each < end; each++)
    if (each->state == AtImage &&
        (!first || each->depth > first->depth ||
         (each->depth == first->depth && each->call_site < first->call_site)))
      first = each;
  if (!first)
    return false;
  Exchange &exchange = *current->exchange;
  exchange.key = first->key;
  exchange.count = 0;
  for (Fibre *each = fibres; each < end; each++)
    if (each->state == AtImage && same(each->key, exchange.key)) {
      exchange.lanes[exchange.count++] = each->values;
      each->state = Ready;
    }
  lowerdiff_pause();
  Values *answer = exchange.lanes;
  for (Fibre *each = fibres; each < end; each++)
    if (each->state == Ready)
      each->values = *answer++;
  return true;
}

static bool open_the_barrier() {
  bool any = false;
  for (Fibre *each = fibres; each < fibres + lanes; each++)
    if (each->state == AtBarrier)
      each->state = Ready, any = true;
  return any;
}

void run(Launch *launch, void (*enter)(void **), long argument_count) {
  if (launch->argument_count != argument_count) {
    launch->exchange->count = 0; // A call for no lanes is a refusal.
    return lowerdiff_pause();
  }
  current = launch, enter_kernel = enter, lanes = launch->lanes, groups = launch->groups;
  for (group = 0; group < groups; group++) {
    __builtin_memset(lowerdiff_shared_start, launch->undefined_byte,
                     lowerdiff_shared_end - lowerdiff_shared_start);
    for (lane = 0; lane < lanes; lane++) {
      // As switch_stacks leaves a stack: six registers, then where to return.
      void **stack = (void **)stack_top() - 8;
      stack[6] = (void *)lane_main;
      fibres[lane].stack = stack;
      fibres[lane].state = Ready;
    }
    do {
      for (lane = 0; lane < lanes; lane++)
        if (fibres[lane].state == Ready)
          switch_stacks(&scheduler, fibres[lane].stack);
    } while (serve_an_image_call() || open_the_barrier());
  }
}

} // namespace lowerdiff_host
