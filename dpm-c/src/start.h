// Private. Each learner is started by one of eight functions, which differ in the code that they link.
// Where the setup is a constant, an optimising GCC or Clang calls the least that will do.
#define DPM_PRIVATE_VARIANTS(f) f##_0, f##_1, f##_2, f##_3, f##_4, f##_5, f##_6, f##_7
typedef dpm_status dpm_private_shadow_q(dpm_manager *, dpm_shadow_q_policy *, const dpm_setup *, uint64_t);
typedef dpm_status dpm_private_forecast(dpm_manager *, dpm_forecast_policy *, const dpm_setup *, uint64_t);

#ifdef __cplusplus
extern "C" {
#endif
dpm_private_shadow_q DPM_PRIVATE_VARIANTS(dpm_private_shadow_q);
dpm_private_forecast DPM_PRIVATE_VARIANTS(dpm_private_forecast);
#ifdef __cplusplus
}
#endif

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define DPM_PRIVATE_INLINE static inline __attribute__((always_inline))

DPM_PRIVATE_INLINE int dpm_private_needs(const dpm_setup *setup) {
  if (!setup || !setup->device) return 7;
  return (setup->device->deepest ? 1 : 0) | (setup->device->quirk_code ? 2 : 0) |
         (setup->target.kind != DPM_GOAL_PRICE ? 4 : 0);
}

#define DPM_PRIVATE_START(f)                                 \
  static f *const variants[] = {DPM_PRIVATE_VARIANTS(f)};    \
  const int needs = dpm_private_needs(setup);                \
  return (__builtin_constant_p(needs) ? variants[needs] : f##_7)(manager, policy, setup, now_us)
#else
#define DPM_PRIVATE_INLINE static inline
#define DPM_PRIVATE_START(f) return f##_7(manager, policy, setup, now_us)
#endif

// Starts the default learner, with the device idle. It pursues any target.
DPM_PRIVATE_INLINE dpm_status dpm_start_shadow_q(dpm_manager *manager, dpm_shadow_q_policy *policy,
                                                 const dpm_setup *setup, uint64_t now_us) {
  DPM_PRIVATE_START(dpm_private_shadow_q);
}

// Starts `shadow-q-forecast`, with the device idle; see dpm_init_forecast.
DPM_PRIVATE_INLINE dpm_status dpm_start_forecast(dpm_manager *manager, dpm_forecast_policy *policy,
                                                 const dpm_setup *setup, uint64_t now_us) {
  DPM_PRIVATE_START(dpm_private_forecast);
}

#endif  // DPM_H
