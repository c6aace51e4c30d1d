/* The likeliest texts along a sweep. It is `search(sweep_graph(likely_outputs(...)))` of
 * edge_runtime/decode, without building the graph. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int before, output, position; /* `before` is the character before it, or -1. */
} Character;

/* The paths that spell one text and end in one node. */
typedef struct {
  uint64_t text; /* A hash of its characters. */
  double forward, viterbi;
  int last, prints; /* The best path's last character, and whether it adds one here. */
} Paths;

static double logadd(double a, double b) { return fmin(a, b) - log1p(exp(-fabs(a - b))); }

static void merge(Paths *node, int *count, Paths more) {
  Paths *same = node;
  while (same < node + *count && same->text != more.text) same++;
  if (same == node + *count) {
    ++*count;
  } else {
    more.forward = logadd(more.forward, same->forward);
    if (same->viterbi < more.viterbi)
      more.viterbi = same->viterbi, more.last = same->last, more.prints = same->prints;
  }
  *same = more;
}

/* Brings the likeliest `beam` to the front, in order, and returns how many there are. */
static int prune(Paths *node, int count, int beam) {
  int kept = 0;
  for (; kept < count && kept < beam; kept++) {
    int best = kept;
    for (int i = kept + 1; i < count; i++)
      if (node[i].forward < node[best].forward) best = i;
    Paths chosen = node[best];
    node[best] = node[kept], node[kept] = chosen;
  }
  return kept;
}

/* Fills in each choice's penalty, which is infinite for an unlikely one. */
static void weigh(const float *distances, int choices, double temperature, double unlikely,
                  double *penalties) {
  double least = distances[0], most = -log(unlikely), sum = 0;
  for (int i = 1; i < choices; i++) least = distances[i] < least ? distances[i] : least;
  for (int i = 0; i < choices; i++) {
    penalties[i] = (distances[i] - least) / temperature;
    if (penalties[i] < most) sum += exp(-penalties[i]);
    else penalties[i] = INFINITY;
  }
  sum = log(sum);
  for (int i = 0; i < choices; i++) penalties[i] += sum;
}

/* `distances` is [positions, outputs], whose last two are the blank and rubbish. For each text,
 * `found` gets the forward and Viterbi penalties, the length, and each character's output and
 * position: at most beam * (3 + 2 * positions) numbers. Returns how many, or -1 without memory. */
int sweep_texts(const float *distances, int positions, int outputs, double temperature,
                double unlikely, int beam, double *found) {
  int choices = outputs - 1, blank = choices - 1, used = 0, count = 1, written = 0;
  Character *characters = malloc(((size_t)positions * choices * beam + 1) * sizeof *characters);
  if (!characters) return -1;
  Paths alive[choices * beam], next[choices * beam], node[choices * beam];
  int ends[choices * beam], next_ends[choices * beam]; /* The output in which each of them ends. */
  double penalties[choices];
  alive[0] = (Paths){.last = -1}, ends[0] = blank;
  for (int position = 0; position < positions; position++) {
    int coming = 0;
    weigh(distances + (size_t)position * outputs, choices, temperature, unlikely, penalties);
    for (int output = 0; output < choices; output++) {
      int size = 0;
      for (int i = 0; i < count && isfinite(penalties[output]); i++) {
        Paths more = alive[i];
        more.forward += penalties[output], more.viterbi += penalties[output];
        if ((more.prints = output != blank && output != ends[i]))
          more.text = (more.text + output + 1) * 0x9e3779b97f4a7c15u, more.text ^= more.text >> 29;
        merge(node, &size, more);
      }
      size = prune(node, size, beam);
      for (int i = 0; i < size; i++) {
        if (node[i].prints)
          characters[used] = (Character){node[i].last, output, position}, node[i].last = used++;
        next[coming] = node[i], next_ends[coming++] = output;
      }
    }
    memcpy(alive, next, coming * sizeof *next), memcpy(ends, next_ends, coming * sizeof *ends);
    count = coming;
  }
  int size = 0;
  for (int i = 0; i < count; i++) merge(node, &size, alive[i]);
  size = prune(node, size, beam);
  for (int i = 0; i < size; i++) {
    int length = 0;
    for (int at = node[i].last; at >= 0; at = characters[at].before) length++;
    found[written++] = node[i].forward, found[written++] = node[i].viterbi;
    found[written++] = length, written += 2 * length;
    for (int at = node[i].last, back = written; at >= 0; at = characters[at].before)
      found[--back] = characters[at].position, found[--back] = characters[at].output;
  }
  free(characters);
  return written;
}
