// The header compiles as C++, and its functions link.

#include "dpm.h"

int main() {
    static dpm_manager manager;
    static dpm_shadow_q_policy learner;
    return dpm_start_shadow_q(&manager, &learner, nullptr, 0) != DPM_ERROR_ARGUMENT;
}
