package target

import "golang.org/x/sys/windows"

// unlistedFeatures returns those that x/sys/cpu does not ask Windows about. A
// release that does not know one of the questions answers no.
func unlistedFeatures() (features Features) {
	if windows.IsProcessorFeaturePresent(windows.PF_ARM_V82_I8MM_INSTRUCTIONS_AVAILABLE) {
		features |= Dot4
	}
	if windows.IsProcessorFeaturePresent(windows.PF_ARM_V82_FP16_INSTRUCTIONS_AVAILABLE) {
		features |= HalfArithmetic
	}
	return features
}
