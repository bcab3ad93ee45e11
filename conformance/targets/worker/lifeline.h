// Ends a worker, and all that it has started, once its judge is gone, however that came about.
#pragma once

namespace ulpine {

/// Makes this process the leader of a new group, and watches `socket` on a thread of its own, since
/// the main one may be in a kernel that never returns. Call it once.
void holdLifeline(int socket);

/// Ends the group, this process included, if the other end of `socket` is closed. A judge that only
/// asks its worker to leave keeps its end open.
void endIfOrphaned(int socket);

}  // namespace ulpine
