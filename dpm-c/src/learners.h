// All that follows is private. Each function that starts a learner has eight variants, which differ in
// the code that they link. Given a constant, an optimising GCC or Clang calls the least that will do.
#if defined(__GNUC__) && defined(__OPTIMIZE__)

#define DPM_PRIVATE_INLINE static inline __attribute__((always_inline))

DPM_PRIVATE_INLINE int dpm_private_needs(bool has_several_states, bool has_quirks, uint32_t goal_kind) {
  return (has_several_states ? 1 : 0) | (has_quirks ? 2 : 0) | (goal_kind != DPM_GOAL_PRICE ? 4 : 0);
}

DPM_PRIVATE_INLINE int dpm_private_setup_needs(const dpm_setup *setup) {
  if (!setup || !setup->device) return 7;
  return dpm_private_needs(setup->device->deepest != 0, true, setup->target.kind);
}

// Any other figure that is not zero is refused.
DPM_PRIVATE_INLINE bool dpm_private_has_quirks(const dpm_device *device, int index) {
  return device->tail_secs > 0 || device->min_time_secs[index] > 0 || device->upkeep[index].every_secs > 0 ||
         device->late_wakes[index].after_secs > 0;
}

DPM_PRIVATE_INLINE int dpm_private_config_needs(const dpm_config *config) {
  if (!config) return 7;
  const dpm_device *device = &config->device;
  const bool has_quirks = dpm_private_has_quirks(device, 0) || dpm_private_has_quirks(device, 1) ||
                          dpm_private_has_quirks(device, 2) || dpm_private_has_quirks(device, 3);
  return dpm_private_needs(device->state_count != 1, has_quirks, config->goal.kind);
}

#define DPM_PRIVATE_VARIANTS(f) f##_0, f##_1, f##_2, f##_3, f##_4, f##_5, f##_6, f##_7
#define DPM_PRIVATE_CHOOSE(name, parameters, arguments, needs)                                    \
  __typeof__(dpm_##name) DPM_PRIVATE_VARIANTS(dpm_private_##name);                                \
  DPM_PRIVATE_INLINE dpm_status dpm_private_##name parameters {                                   \
    static __typeof__(dpm_##name) *const variants[] = {DPM_PRIVATE_VARIANTS(dpm_private_##name)}; \
    const int variant = needs;                                                                    \
    return (__builtin_constant_p(variant) ? variants[variant] : dpm_##name)arguments;             \
  }
#define DPM_PRIVATE_LEARNER(learner)                                                                              \
  DPM_PRIVATE_CHOOSE(start_##learner,                                                                             \
                     (dpm_manager *manager, dpm_##learner##_policy *policy, const dpm_setup *setup, uint64_t now), \
                     (manager, policy, setup, now), dpm_private_setup_needs(setup))                               \
  DPM_PRIVATE_CHOOSE(init_##learner,                                                                              \
                     (dpm_##learner *storage, const dpm_config *config, uint64_t now, dpm_error *why),            \
                     (storage, config, now, why), dpm_private_config_needs(config))

#ifdef __cplusplus
extern "C" {
#endif
DPM_PRIVATE_LEARNER(shadow_q)
DPM_PRIVATE_LEARNER(forecast)
#ifdef __cplusplus
}
#endif

#define dpm_start_shadow_q(...) dpm_private_start_shadow_q(__VA_ARGS__)
#define dpm_init_shadow_q(...) dpm_private_init_shadow_q(__VA_ARGS__)
#define dpm_start_forecast(...) dpm_private_start_forecast(__VA_ARGS__)
#define dpm_init_forecast(...) dpm_private_init_forecast(__VA_ARGS__)

#endif
#endif  // DPM_H
