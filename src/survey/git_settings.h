#pragma once

/* The settings with which git does its job though it cannot write its config. */

#include "survey/repository.h"

/* A value for GIT_CONFIG_PARAMETERS. */
char *git_settings_for(const struct git_survey *survey);
