#!/bin/sh
echo "$TASK_ITEM"
