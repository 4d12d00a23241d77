#pragma once

#define DECOY_HAS_RUN 77 /* its exit status */
