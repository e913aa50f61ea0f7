import java.io.FileReader;
import weka.classifiers.Evaluation;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Prints J48's best build time in a warm JVM, its accuracy and its size: TRAIN.arff TEST.arff. */
public class TimeJ48 {
    static Instances read(String path) throws Exception {
        Instances data = new Instances(new FileReader(path));
        data.setClassIndex(data.numAttributes() - 1);
        return data;
    }

    public static void main(String[] args) throws Exception {
        Instances train = read(args[0]);
        J48 tree = new J48();
        long best = Long.MAX_VALUE, end = System.nanoTime() + 3_000_000_000L;
        while (System.nanoTime() < end) {
            long start = System.nanoTime();
            tree.buildClassifier(train);
            best = Math.min(best, System.nanoTime() - start);
        }
        Evaluation scores = new Evaluation(train);
        scores.evaluateModel(tree, read(args[1]));
        System.out.println(best / 1e9 + " " + scores.pctCorrect() + " " + tree.measureTreeSize());
    }
}
