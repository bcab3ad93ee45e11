#define CATCH_CONFIG_RUNNER
#include "testing.h"

int main(int argc, char** argv) {
  Catch::Session session;
#if CATCH_VERSION_MAJOR > 2
  // As in version 2. CTest asks every program for its [full] cases, and some have none.
  session.configData().allowZeroTests = true;
  session.configData().runOrder = Catch::TestRunOrder::Declared;
#endif
  return session.run(argc, argv);
}
