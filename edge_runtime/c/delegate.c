/* The kernel of the custom op RbfDistance, as an external delegate for a stock interpreter.
 * int8 states [N, 1, T, 84] and int16 prototypes [labels, 84] -> float32 [N, 1, T, labels] */
#include <stdlib.h>
#include <string.h>

#include "rbf.h"
#include "tflite_abi.h"

#define OP_NAME "RbfDistance"

static IntArray *new_array(int size) {
  IntArray *array = malloc(sizeof(IntArray) + (size_t)size * sizeof(int));
  if (array) array->size = size;
  return array;
}

/* A delegate's node lists its inputs in no promised order. */
static Tensor *input_of_type(Context *context, Node *node, int type) {
  for (int i = 0; i < node->inputs->size; i++) {
    int index = node->inputs->data[i];
    if (index >= 0 && context->tensors[index].type == type) return &context->tensors[index];
  }
  return NULL;
}

static bool has_rows_of_units(const Tensor *tensor, int rank) {
  return tensor && tensor->dims->size == rank && tensor->dims->data[rank - 1] == UNITS;
}

static int prepare(Context *context, Node *node) {
  Tensor *states = input_of_type(context, node, TYPE_INT8);
  Tensor *prototypes = input_of_type(context, node, TYPE_INT16);
  if (!has_rows_of_units(states, 4) || !has_rows_of_units(prototypes, 2) ||
      node->outputs->size != 1 || context->tensors[node->outputs->data[0]].type != TYPE_FLOAT32) {
    context->report_error(context, OP_NAME " takes int8 [N, 1, T, 84] and int16 [labels, 84].");
    return STATUS_ERROR;
  }
  IntArray *shape = new_array(4);
  if (!shape) return STATUS_ERROR;
  memcpy(shape->data, states->dims->data, 3 * sizeof(int));
  shape->data[3] = prototypes->dims->data[0];
  return context->resize_tensor(context, &context->tensors[node->outputs->data[0]], shape);
}

static int invoke(Context *context, Node *node) {
  const Tensor *states = input_of_type(context, node, TYPE_INT8);
  const Tensor *prototypes = input_of_type(context, node, TYPE_INT16);
  float *distances = context->tensors[node->outputs->data[0]].data;
  for (size_t start = 0; start < states->bytes; start += UNITS) {
    int16_t fine[UNITS];
    for (int unit = 0; unit < UNITS; unit++)
      fine[unit] = (int16_t)(PROTOTYPE_STEPS * ((const int8_t *)states->data)[start + unit]);
    for (int label = 0; label < prototypes->dims->data[0]; label++)
      *distances++ = rbf_distance(fine, (const int16_t *)prototypes->data + label * UNITS, UNITS);
  }
  return STATUS_OK;
}

static int claim_nodes(Context *context, Delegate *delegate) {
  IntArray *plan;
  if (context->get_execution_plan(context, &plan) != STATUS_OK) return STATUS_ERROR;
  IntArray *ours = new_array(plan->size);
  if (!ours) return STATUS_ERROR;
  ours->size = 0;
  for (int i = 0; i < plan->size; i++) {
    Node *node;
    Registration *op;
    if (context->get_node(context, plan->data[i], &node, &op) == STATUS_OK && op->custom_name &&
        !strcmp(op->custom_name, OP_NAME))
      ours->data[ours->size++] = plan->data[i];
  }
  Registration kernel = {.prepare = prepare,
                         .invoke = invoke,
                         .builtin_code = OPERATOR_DELEGATE,
                         .custom_name = OP_NAME "Delegate",
                         .version = 1};
  int status = context->replace_nodes(context, kernel, ours, delegate);
  free(ours);
  return status;
}

Delegate *tflite_plugin_create_delegate(char **keys, char **values, size_t count,
                                        void (*report)(const char *)) {
  (void)keys, (void)values, (void)count, (void)report;
  Delegate *delegate = malloc(sizeof(Delegate));
  if (delegate) *delegate = (Delegate){.prepare = claim_nodes, .flags = ALLOW_DYNAMIC_TENSORS};
  return delegate;
}

void tflite_plugin_destroy_delegate(Delegate *delegate) { free(delegate); }
