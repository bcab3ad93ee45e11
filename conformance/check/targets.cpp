#include "conformance/check/targets.h"

#include <algorithm>

#include "conformance/errors.h"

namespace ulpine {
namespace {

std::vector<Target> expand(const Target& target, const WorkerOptions& options) {
  if (!target.selector.empty() || target.backend.ends_with(".py")) return {target};
  std::vector<Target> devices;
  for (const DeviceEntry& entry : listInWorker(target.backend, options)) {
    if (entry.judgedByDefault) devices.push_back({target.backend, entry.selector});
  }
  return devices.size() > 1 ? devices : std::vector{target};
}

}  // namespace

std::unique_ptr<Subject> openSubject(const Target& target, const WorkerOptions& options) {
  auto subject = std::make_unique<Subject>(
      Subject{target.label(), Rig([=] { return openInWorker(target, options); })});
  subject->rig.device();
  return subject;
}

std::vector<std::unique_ptr<Subject>> openSubjects(const std::vector<std::string>& targets,
                                                   const WorkerOptions& options,
                                                   std::vector<Omission>& omissions) {
  std::vector<std::unique_ptr<Subject>> subjects;
  for (const std::string& text : targets.empty() ? builtInBackends : targets) {
    WorkerOptions own = options;
    own.stash = std::make_shared<MemoryFile>();
    try {
      for (const Target& target : expand(Target::parse(text), own)) {
        if (std::ranges::count(subjects, target.label(), &Subject::label) != 0) continue;
        subjects.push_back(openSubject(target, own));
      }
    } catch (const Unavailable& reason) {
      omissions.push_back({text, reason.what(), !targets.empty()});
    } catch (const KernelFault& fault) {
      throw InputError(text + " did not start: " + fault.what());
    }
  }
  return subjects;
}

}  // namespace ulpine
