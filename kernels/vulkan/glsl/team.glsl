// A team is the `lanes` invocations of a workgroup that share one item, such as a row. Teams reduce
// through shared memory, so neither the result nor its bits depend on the subgroup size.
// A reduction holds barriers: every invocation must reach it, even one whose item is past the last.
// Include this after PARAMETERS.
uint item;
uint lane;
uint laneStride;

// Lanes are neighbours, which suits an item whose own elements are consecutive in memory.
void joinTeam() {
  item = groupIndex() * (GROUP_SIZE / lanes) + gl_LocalInvocationIndex / lanes;
  lane = gl_LocalInvocationIndex % lanes;
  laneStride = 1;
}

// Teams are neighbours, which suits items that lie side by side in memory, as columns do.
void joinInterleavedTeam() {
  laneStride = GROUP_SIZE / lanes;
  item = groupIndex() * laneStride + gl_LocalInvocationIndex % laneStride;
  lane = gl_LocalInvocationIndex / laneStride;
}

// Loops over this lane's share of 0, ..., count - 1; over nothing for an item past the last.
#define FOR_SHARE(i, count) \
  for (uint i = lane, i##End = item < items ? (count) : 0; i < i##End; i += lanes)

// Defines `name`, which combines the lanes' values pairwise and gives the result to all of them.
#define TEAM_REDUCTION(Value, name, combine) \
  shared Value name##Partials[GROUP_SIZE]; \
  Value name(Value value) { \
    const uint self = gl_LocalInvocationIndex; \
    if (lanes > 1) { \
      name##Partials[self] = value; \
      barrier(); \
      for (uint reach = lanes / 2; reach > 0; reach /= 2) { \
        if (lane < reach) { \
          value = combine(value, name##Partials[self + reach * laneStride]); \
          name##Partials[self] = value; \
        } \
        barrier(); \
      } \
      value = name##Partials[self - lane * laneStride]; \
      barrier(); \
    } \
    return value; \
  }

#define PLUS(a, b) ((a) + (b))
TEAM_REDUCTION(float, teamSum, PLUS)
TEAM_REDUCTION(vec4, teamSum4, PLUS)
TEAM_REDUCTION(float, teamMax, max)
