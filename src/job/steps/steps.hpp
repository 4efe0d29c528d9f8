#pragma once

#include <memory>
#include <string>

/// What `grammar.cpp` lists: one function for each verb. Each throws `Error` if the step is wrong.
namespace keyline::job {

struct Shape;
class Step;
struct StepSite;

std::unique_ptr<Step> make_filter(const StepSite& site);
std::unique_ptr<Step> make_map(const StepSite& site);
std::unique_ptr<Step> make_set(const StepSite& site);
std::unique_ptr<Step> make_drop(const StepSite& site);
std::unique_ptr<Step> make_key_by(const StepSite& site);
std::unique_ptr<Step> make_flat_map(const StepSite& site);
std::unique_ptr<Step> make_aggregate(const StepSite& site);
std::unique_ptr<Step> make_first(const StepSite& site);
std::unique_ptr<Step> make_latest(const StepSite& site);
std::unique_ptr<Step> make_top(const StepSite& site);
std::unique_ptr<Step> make_lookup(const StepSite& site);
std::unique_ptr<Step> make_join(const StepSite& site);
std::unique_ptr<Step> make_table_join(const StepSite& site);
std::unique_ptr<Step> make_state(const StepSite& site);
std::unique_ptr<Step> make_updates(const StepSite& site);
std::unique_ptr<Step> make_changes(const StepSite& site);
std::unique_ptr<Step> make_changes_of(const Shape& table, std::string name);
std::unique_ptr<Step> make_final(const StepSite& site);
std::unique_ptr<Step> make_call(const StepSite& site);

}  // namespace keyline::job
