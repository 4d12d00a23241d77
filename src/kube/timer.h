#pragma once

/* The gateway's names for base/timer.h. */

#include "base/timer.h"

#define kube_timer_new timer_new
#define kube_timer_arm timer_arm
