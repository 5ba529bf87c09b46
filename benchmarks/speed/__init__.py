"""Speed through the real server, as ratios to Label Studio and to ourselves in one run."""
