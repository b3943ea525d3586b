// Hints that only GCC and Clang take. None of them changes a result.
#pragma once

#ifdef __GNUC__
// After a lambda's parameters.
#define FL_ALWAYS_INLINE __attribute__((always_inline))
// Takes an address, and optionally 0 for a read and how long to keep the line, from 0 to 3.
#define FL_PREFETCH(...) __builtin_prefetch(__VA_ARGS__)
// Hides values from the optimizer, which must then hold them in registers. Takes asm operands.
#define FL_PIN(...) asm("" : __VA_ARGS__)
// The same, and such statements also keep their order.
#define FL_PIN_IN_ORDER(...) asm volatile("" : __VA_ARGS__)
#else
#define FL_ALWAYS_INLINE
#define FL_PREFETCH(...) static_cast<void>(0)
#define FL_PIN(...) static_cast<void>(0)
#define FL_PIN_IN_ORDER(...) static_cast<void>(0)
#endif
