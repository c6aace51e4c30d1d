/* The layout of the few TFLite structures that an external delegate touches. No wheel ships the
 * headers. Members that this project never reads are named only for their size. */
#ifndef TFLITE_ABI_H
#define TFLITE_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STATUS_OK = 0, STATUS_ERROR = 1 };
enum { TYPE_FLOAT32 = 1, TYPE_INT16 = 7, TYPE_INT8 = 9 };
enum { OPERATOR_DELEGATE = 51 };
enum { ALLOW_DYNAMIC_TENSORS = 1 };

typedef struct Context Context;

typedef struct {
  int size;
  int data[];
} IntArray;

/* Tensors lie in an array, so this one must have its full size. */
typedef struct {
  int type;
  void *data;
  IntArray *dims;
  float scale;
  int32_t zero_point;
  int allocation_type;
  size_t bytes;
  void *unread_pointers[3];
  int buffer_handle;
  bool unread_flags[2];
  struct {
    int type;
    void *parameters;
  } quantization;
  void *more_unread_pointers[2];
} Tensor;

typedef struct {
  IntArray *inputs, *outputs;
} Node;

/* Passed by value, so this one must have its full size too. */
typedef struct {
  void *init, *free;
  int (*prepare)(Context *, Node *);
  int (*invoke)(Context *, Node *);
  void *profiling_string;
  int32_t builtin_code;
  const char *custom_name;
  int version;
  void *unread_pointers[2];
  uint64_t inplace_operator;
} Registration;

typedef struct Delegate {
  void *data;
  int (*prepare)(Context *, struct Delegate *);
  void *buffer_functions[3];
  int64_t flags;
  void *opaque_builder;
} Delegate;

struct Context {
  size_t tensor_count;
  int (*get_execution_plan)(Context *, IntArray **);
  Tensor *tensors;
  void *implementation;
  int (*resize_tensor)(Context *, Tensor *, IntArray *shape); /* Takes over `shape`. */
  void (*report_error)(Context *, const char *format, ...);
  void *add_tensors;
  int (*get_node)(Context *, int index, Node **, Registration **);
  int (*replace_nodes)(Context *, Registration, const IntArray *nodes, Delegate *);
};

#endif
